site_name: fastnb
site_description: Fast, calibrated Naive Bayes
site_dir: build/site
use_directory_urls: false
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
theme:
  name: readthedocs
  highlightjs: false # it would be fetched from elsewhere
hooks: [docs/reference.py]
exclude_docs: "*.py"
markdown_extensions:
  - toc: { permalink: true }
nav:
  - Jobs:
      - Start here: index.md
      - mail.md
      - messages.md
      - churn.md
      - sequences.md
      - scikit-learn.md
      - streaming.md
  - Basics:
      - install.md
      - how-it-works.md
      - command-line.md
  - Your data:
      - text.md
      - tables.md
      - data-files.md
      - warnings.md
  - Judge and improve:
      - evaluation.md
      - explaining.md
      - decisions.md
      - accuracy.md
  - Run it elsewhere:
      - deploying.md
      - clusters.md
  - Reference:
      - reference.md
      - model-file.md
      - benchmarks.md
  - Inside:
      - architecture.md
      - contributing.md
