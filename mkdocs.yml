site_name: anthropometry
site_dir: build/site
use_directory_urls: false  # the site then opens from the disk
exclude_docs: site/hooks.py
hooks: [docs/site/hooks.py]

theme:
  name: readthedocs
  highlightjs: false  # it would load from another host; Pygments highlights instead
extra_css: [site/manual.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 1
            merge_init_into_class: true
            show_root_heading: true
            show_source: false

# The hooks add the reference.
nav:
  - Start:
      - index.md
      - tutorial.md
  - Guides:
      - photos.md
      - ordering.md
      - export.md
      - history.md
      - research.md
      - notebooks.md
      - phone-page.md
      - api.md
  - Features:
      - commands.md
      - python.md
      - files.md
      - measurements.md
      - batches.md
      - pairing.md
      - checks.md
      - sizes.md
      - evaluation.md
      - calibration.md
  - Method:
      - architecture.md
      - segmentation.md
      - estimate.md
      - deep.md
      - body-model.md
      - rendered-people.md
      - models.md
      - papers.md
  - Figures:
      - accuracy.md
      - speed.md
  - Project:
      - CONTRIBUTING.md
      - CHANGELOG.md
