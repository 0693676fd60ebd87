title: a Qualtrics survey
source: qualtrics.com/support, "Understanding Your Dataset", and github.com/ropensci/qualtRics
recognise:
  - [StartDate, ResponseId]
  - [RecordedDate, ResponseId]
  - [StartDate, ResponseID]
  - [V1, V2, V8, V9, V10, Q1]
last_header_row: '\{["'']ImportId["'']'
questions: >-
  (?x) (?! (StartDate | EndDate | Status | IPAddress | Progress | Duration.* | Finished | RecordedDate
  | Response(Id|ID|Set) | Recipient\w+ | External\w*Reference | Location\w+ | DistributionChannel
  | UserLanguage | V\d+) $)
columns:
  id: [ResponseId, ResponseID, V1]
  date: [StartDate, RecordedDate, V8]
  author: [ResponseId, ResponseID, V1]
skip:
  # A workbook and a legacy export have the questions' wording, but no row of ImportIds.
  header rows:
    - {StartDate: '\D+'}
    - {RecordedDate: '\D+'}
    - {V1: ResponseID}
  previews, tests and spam: {Status: '1|2|8|9|12|17|40|.*(Preview|Spam|Survey Test).*'}
