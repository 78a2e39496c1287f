# Recognizes spoken digits from WAV files with a GMM-HMM a digit, and beside it with a discrete HMM on a codebook.
#
# Data: the Free Spoken Digit Dataset, by Zohar Jackson and contributors; CC BY-SA 4.0. Use the folder recordings of the
# repository Jakobovski/free-spoken-digit-dataset.

variable "data" {
  type        = string
  description = "The folder that holds the files."
}

source "wav" "recordings" {
  path    = var.data
  pattern = "{digit}_{speaker}_{index}.wav"
  label   = "digit"
}

split "holdout" "recordings" {
  data = source.recordings
  test = row.index < 5
}

transform "mfcc" "cepstra" {
  data = split.recordings.train
}

transform "deltas" "frames" {
  data = transform.cepstra
}

transform "quantize" "codes" {
  data  = transform.frames
  codes = 256
}

model "gmm" "frame" {
  components = 4
  covariance = "diagonal"
}

model "hmm" "continuous" {
  states   = 8
  topology = "left_to_right"
  emission = model.frame
}

model "hmm" "discrete" {
  states   = 8
  topology = "left_to_right"
}

train "digits" {
  for_each = {
    continuous = { model = model.continuous, data = transform.frames }
    discrete   = { model = model.discrete, data = transform.codes }
  }

  model = each.value.model
  data  = each.value.data

  em {
    tolerance = 0.01
  }
}

# The test recordings go in raw: each model applies its own transforms.
decision "map" "digit" {
  for_each = train.digits

  model = each.value
  data  = split.recordings.test
}

evaluate "digit" {
  for_each = decision.digit

  data = each.value
}

check "accurate" {
  condition     = evaluate.digit["continuous"].accuracy >= 0.993
  error_message = "Accuracy fell to ${evaluate.digit["continuous"].accuracy}."
}

output "accuracy" {
  value = { for name, e in evaluate.digit : name => e.accuracy }
}
