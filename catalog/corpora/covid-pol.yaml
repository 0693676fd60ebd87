description: Brazilian politicians' posts on vaccines, 2020-22; sentiment and stance, but no emotion labels
language: pt
credit: Barberia et al., 2025, doi:10.5281/zenodo.17176736
terms: CC BY-NC-SA 4.0
raw_texts: true  # As published, so that scores compare with other people's.
format: none
files:
  - download:
      url: https://raw.githubusercontent.com/NUPRAM/CoViD-Pol/726798a450c8828e39cb54f4f82ab01747772c4e/Covid-Pol_Corpus_v2.0.csv
      sha256: 9107496951a4d4ef9b80f6922cb72500e95478ddddf018386efc32b1ccc2866e
      file: covid-pol/Covid-Pol_Corpus_v2.0.csv
    columns: [row, id, tweet_id, post_date, text, relevant, stance, sentiment, children]
id_column: id
labels: none
# This also leaves out the file's own header, which the names above replace.
where: relevant = 'True' AND post_date >= '2020' AND post_date < '2023'
replace: {'\n': "\n"}
expect: {texts: 5946}
