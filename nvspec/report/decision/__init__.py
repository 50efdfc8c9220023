"""The briefing of a scenario: a recommendation, and the working behind each of its numbers."""
