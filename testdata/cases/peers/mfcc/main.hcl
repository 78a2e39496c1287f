# MFCCs agree with librosa's at equal settings.

source "wav" "chirp" {
  path = "chirp.wav"
}

transform "mfcc" "frames" {
  data          = source.chirp
  dynamic_range = 80
}

export "csv" "frames" {
  data = transform.frames
  path = "frames.csv"
}
