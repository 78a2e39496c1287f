# Names the speaker of each test utterance, with one HMM a speaker.
#
# Data: Japanese Vowels, by M. Kudo, J. Toyama and M. Shimbo (1999); UCI Machine Learning Repository,
# doi:10.24432/C5NS47. Nine speakers say /ae/; each frame is 12 cepstral coefficients. It is kept here as Parquet.

variable "states" {
  type    = number
  default = 3
}

source "parquet" "utterances" {
  for_each = ["train", "test"]

  path     = "${each.key}.parquet"
  features = ["c*"]
  label    = "speaker"
  sequence = "utterance"
}

# A speaker's states share one covariance matrix. Cross-validation on the training utterances chose this and the chain.
model "gaussian" "frame" {
  covariance = "tied"
}

model "hmm" "speaker" {
  states   = var.states
  topology = "left_to_right"
  emission = model.frame
}

train "speakers" {
  model = model.speaker
  data  = source.utterances["train"]
}

decision "map" "speaker" {
  model = train.speakers
  data  = source.utterances["test"]
}

evaluate "speaker" {
  data = decision.speaker
}

check "accurate" {
  condition     = evaluate.speaker.accuracy >= 0.97
  error_message = "Accuracy fell to ${evaluate.speaker.accuracy}."
}

output "accuracy" {
  value = evaluate.speaker.accuracy
}

output "confusion" {
  value = evaluate.speaker.confusion
}
