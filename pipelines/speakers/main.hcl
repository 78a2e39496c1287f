# Verifies speakers as Reynolds, Quatieri and Dunn (2000) do: a background GMM, its means adapted to each speaker, and a
# threshold on the likelihood ratio. Every test recording claims to be each of the six speakers in turn.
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
  label   = "speaker"
}

split "holdout" "recordings" {
  data = source.recordings
  test = row.index < 5
}

split "holdout" "calibration" {
  data = split.recordings.train
  test = row.index < 10
}

transform "mfcc" "cepstra" {
  data = split.calibration.train
}

transform "deltas" "frames" {
  data = transform.cepstra
}

model "gmm" "background" {
  components = 128
  covariance = "diagonal"
}

train "background" {
  model  = model.background
  data   = transform.frames
  labels = "ignore"

  em {
    tolerance = 0.01
  }
}

model "gmm" "speaker" {
  components = 128
  covariance = "diagonal"

  initialization {
    from = train.background
  }
}

train "speakers" {
  model = model.speaker
  data  = transform.frames

  em {
    relevance = 16
    freeze    = ["weights", "covariances"]
    tolerance = 0.01
  }
}

decision "threshold" "claims" {
  model            = train.speakers
  background       = train.background
  data             = split.recordings.test
  calibration      = split.calibration.test
  false_alarm_rate = 0.01
}

evaluate "claims" {
  data = decision.claims
}

check "verifies" {
  condition     = evaluate.claims.eer < 0.01
  error_message = "The equal error rate rose to ${evaluate.claims.eer}."
}

output "eer" {
  value = evaluate.claims.eer
}

output "false_alarm_rate" {
  value = 1 - evaluate.claims.recall["reject"]
}

output "miss_rate" {
  value = 1 - evaluate.claims.recall["accept"]
}
