# Recognizes letters with eight full-covariance Gaussians a class, at default settings. The features are small
# integers, on which a variance floor that ignores the data's resolution lets components collapse.
#
# Data: Letter Recognition, by D. J. Slate; UCI Machine Learning Repository, doi:10.24432/C5ZP40.

variable "data" {
  type        = string
  description = "The folder that holds the files."
}

source "csv" "letters" {
  path     = "${var.data}/letter-recognition.data"
  columns  = concat(["letter"], formatlist("x%d", range(16)))
  features = ["x*"]
  label    = "letter"
}

split "holdout" "letters" {
  data = source.letters
  test = row.number > 16000
}

model "gmm" "letter" {
  components = 8
}

train "letters" {
  model = model.letter
  data  = split.letters.train
}

decision "map" "letter" {
  model = train.letters
  data  = split.letters.test
}

evaluate "letter" {
  data = decision.letter
}

check "accurate" {
  condition     = evaluate.letter.accuracy >= 0.975
  error_message = "Accuracy fell to ${evaluate.letter.accuracy}."
}

output "accuracy" {
  value = evaluate.letter.accuracy
}
