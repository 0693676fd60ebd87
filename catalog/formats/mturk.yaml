title: a batch from Mechanical Turk
source: The results file of the Requester site, and the crowd elements in Amazon's SageMaker guide
recognise: [[HITId, WorkerId, AssignmentStatus], [HITId, WorkerId, AssignmentId]]
questions: '(Input|Answer)\.(?!taskAnswers)'
columns:
  text: Input.text
  id: [Input.id, HITId]
  date: SubmitTime
  author: [Input.author, WorkerId]
  annotator: WorkerId
  label:
    - Answer.*.label
    - Answer.label
    - Answer.emotion
    - Answer.emotions
    - Answer.taskAnswers.0.emotion.label
    - Answer.taskAnswers.0.category.label
# Checkboxes and radio buttons give a column of true and false for each choice.
rename: ['Answer\.(\w+)\.(?:on|\1)', 'Answer\.emotions?\.(?!label$)(\w+)']
# A requester rejects a row by giving a reason under Reject.
rejected: {AssignmentStatus: '(?i)rejected', Reject: '\s*\S.*'}
answers: 'Answer\.'
