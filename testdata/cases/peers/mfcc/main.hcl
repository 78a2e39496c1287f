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

transform "mfcc" "odd" {
  data     = source.chirp
  fft_size = 225
  silence  = "floor"
}

export "csv" "odd" {
  data = transform.odd
  path = "odd.csv"
}
