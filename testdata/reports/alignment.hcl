source "wav" "tones" {
  path       = "*.wav"
  metadata   = "rows.csv"
  transcript = "words"
}

transform "mfcc" "frames" {
  data = source.tones
}

model "gaussian" "g" {
  covariance = "diagonal"
}

model "hmm" "unit" {
  states   = 1
  emission = model.g
}

model "network" "m" {
  unit = model.unit
}

train "m" {
  model = model.m
  data  = transform.frames
}

decode "align" "a" {
  model = train.m
  data  = transform.frames
}
