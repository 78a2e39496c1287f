# A generative classifier models each class's rows, and applies Bayes' rule. A discriminative one models the class
# given the row. Both draw straight boundaries here, but only the first can sample, or do without a feature.

source "csv" "penguins" {
  path     = "../penguins/penguins.csv"
  features = ["bill_length_mm", "bill_depth_mm"]
  label    = "species"
}

transform "filter" "measured" {
  data  = source.penguins
  where = row.bill_length_mm != null # Logistic regression cannot take gaps.
}

split "holdout" "penguins" {
  data     = transform.measured
  fraction = 0.3
}

model "gaussian" "generative" {
  covariance = "tied"
}

model "logistic" "discriminative" {}

train "classifier" {
  for_each = { generative = model.generative, discriminative = model.discriminative }

  model = each.value
  data  = split.penguins.train
}

decision "map" "species" {
  for_each = train.classifier

  model = each.value
  data  = split.penguins.test
}

evaluate "species" {
  for_each = decision.species

  data = each.value
}

sample "made_up_penguins" {
  model = train.classifier["generative"]
  rows  = 100
}

check "both_work" {
  condition     = alltrue([for e in evaluate.species : e.accuracy > 0.9])
  error_message = "Both should classify nine penguins in ten."
}

output "accuracy" {
  value = { for name, e in evaluate.species : name => e.accuracy }
}
