# Inference finds how probable each class is. A decision also weighs what each mistake costs.
# One trained model serves both rules here: the second accepts more errors to miss fewer Chinstrap penguins.

source "csv" "penguins" {
  path     = "../penguins/penguins.csv"
  features = ["flipper_length_mm", "bill_depth_mm"] # Too little to tell Adelie from Chinstrap well.
  label    = "species"
}

split "holdout" "penguins" {
  data     = source.penguins
  fraction = 0.4
}

model "gaussian" "species" {}

train "species" {
  model = model.species
  data  = split.penguins.train
}

decision "map" "fewest_errors" {
  model = train.species
  data  = split.penguins.test
}

decision "min_risk" "find_chinstraps" {
  model = train.species
  data  = split.penguins.test
  loss  = { Chinstrap = { Adelie = 10, Gentoo = 10 } }
}

evaluate "rule" {
  for_each = { fewest_errors = decision.fewest_errors, find_chinstraps = decision.find_chinstraps }

  data = each.value
}

check "costs_change_decisions" {
  condition     = evaluate.rule["find_chinstraps"].recall["Chinstrap"] > evaluate.rule["fewest_errors"].recall["Chinstrap"]
  error_message = "A higher cost for missing a class should find more of it."
}

output "rules" {
  value = { for name, e in evaluate.rule : name => { accuracy = e.accuracy, chinstraps_found = e.recall["Chinstrap"] } }
}
