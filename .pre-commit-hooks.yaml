- id: nvspec-check
  name: nvspec check
  description: Hold the claims of a spec set to their schemas and physical invariants.
  entry: nvspec check
  language: python
  args: [--specs, specs]
  files: ^specs/
  # Claims are checked against each other, so the whole set is read whichever file changed.
  pass_filenames: false
- id: nvspec-audit
  name: nvspec audit
  description: Judge the hardware figures in documents.
  entry: nvspec audit
  language: python
  files: \.(md|markdown|mdx|rst|html?)$
  # The spec set is loaded once for all the files.
  require_serial: true
