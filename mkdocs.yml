site_name: fastnb
site_description: Fast, exact Naive Bayes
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
  - Get started:
      - First steps: index.md
      - install.md
      - how-it-works.md
      - scikit-learn.md
      - compare.md
  - Text and tables:
      - text.md
      - mail.md
      - tables.md
      - sequences.md
      - data-files.md
      - command-line.md
      - warnings.md
  - Decide:
      - decisions.md
      - explaining.md
  - Evaluate and tune:
      - evaluation.md
      - tuning.md
      - accuracy.md
  - Stream and deploy:
      - streaming.md
      - deploying.md
  - Scale:
      - clusters.md
      - many-classes.md
  - Reference:
      - reference.md
      - model-file.md
      - benchmarks.md
  - Inside:
      - architecture.md
      - contributing.md
