"""Print docs/rules.md."""

import nvspec

GROUPS = {"invariant": "Invariants", "table": "Tables", "audit": "Audit"}


def main() -> None:
    print(
        "# Rules\n\nEvery finding names one of these. `make format` writes this page from the code."
    )
    for group, title in GROUPS.items():
        print(f"\n## {title}\n\n| Rule | Holds when | Reason and examples |\n|---|---|---|")
        for rule in nvspec.list_rules():
            if rule.group == group:
                print(f"| `{rule.name}` | {' '.join(rule.summary.split())} | {rule.detail} |")


if __name__ == "__main__":
    main()
