# Tags parts of speech with a discrete HMM, counted from labelled sentences with the default smoothing.
#
# Data: Universal Dependencies, English Atis, annotated by A. Kuzgun, N. Cesur and O. T. Yıldız; CC BY-SA 4.0. Turn its
# CoNLL-U files into train.parquet and test.parquet, with a row for each word and the columns sentence, word and tag.

variable "data" {
  type        = string
  description = "The folder that holds the files."
}

source "parquet" "sentences" {
  for_each = ["train", "test"]

  path     = "${var.data}/${each.key}.parquet"
  features = ["word"]
  label    = "tag"
  sequence = "sentence"
}

model "hmm" "tagger" {}

train "tagger" {
  model  = model.tagger
  data   = source.sentences["train"]
  labels = "states"
}

decode "viterbi" "tags" {
  model = train.tagger
  data  = source.sentences["test"]
}

evaluate "tags" {
  data = decode.tags
}

check "accurate" {
  condition     = evaluate.tags.accuracy >= 0.98
  error_message = "Accuracy fell to ${evaluate.tags.accuracy}."
}

output "accuracy" {
  value = evaluate.tags.accuracy
}
