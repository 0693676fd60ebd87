site_name: affectbench
strict: true
use_directory_urls: false # Links then also work when the site is opened from a folder.
exclude_docs: |
  *.py
  __pycache__/

# The site loads nothing from other hosts. This theme brings its own fonts, but would fetch
# highlight.js from a CDN.
theme:
  name: readthedocs
  highlightjs: false
extra_css: [style.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Overview: index.md
  - concepts.md
  - Tutorials:
      - Choose a detector: tutorials/choose-a-detector.md
      - Measure emotions in your texts: tutorials/measure-emotions.md
      - Write a results section: tutorials/write-a-results-section.md
  - How-to guides:
      - guides/import-texts.md
      - guides/import-platform-exports.md
      - guides/read-databases-and-buckets.md
      - guides/validate-a-corpus.md
      - guides/translate-and-synthesise.md
      - guides/benchmark-detectors.md
      - guides/start-with-few-labels.md
      - guides/train-detectors.md
      - guides/use-llms.md
      - guides/add-a-detector.md
      - guides/label-new-texts.md
      - guides/distil-a-detector.md
      - guides/export-a-detector.md
      - guides/use-commercially.md
      - guides/write-a-codebook.md
      - guides/label-in-the-browser.md
      - guides/collect-labels.md
      - guides/estimate-shares.md
      - guides/adjust-and-weight.md
      - guides/analyse-in-python-or-r.md
      - guides/watch-for-drift.md
      - guides/analyse-frames.md
      - guides/write-a-report.md
      - guides/query-with-sql.md
      - guides/use-python.md
      - guides/run-studies.md
      - guides/use-the-web-interface.md
      - guides/run-a-nightly-job.md
      - guides/manage-a-workspace.md
      - guides/run-on-several-machines.md
      - guides/delete-and-rename.md
  - Methods and evidence:
      - methods.md
      - results.md
      - performance.md
  - Reference:
      - Commands: reference/commands.md
      - Python functions: reference/python.md
      - Study files: reference/studies.md
      - Corpus and format files: reference/corpus-files.md
      - SQL views: reference/views.md
      - Settings: reference/settings.md
