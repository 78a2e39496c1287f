# Picks the form of the covariances by five-fold cross-validation.

source "csv" "penguins" {
  path     = "../penguins/penguins.csv"
  features = ["bill_*", "flipper_length_mm", "body_mass_g"]
  label    = "species"
}

split "kfold" "penguins" {
  data = source.penguins
}

model "gaussian" "species" {
  for_each = ["full", "tied", "diagonal", "spherical"]

  covariance = each.value
}

locals {
  trials = {
    for pair in setproduct(keys(model.species), range(5)) : join("/", pair) => { form = pair[0], fold = split.penguins.folds[pair[1]] }
  }
}

train "trial" {
  for_each = local.trials

  model = model.species[each.value.form]
  data  = each.value.fold.train
}

decision "map" "trial" {
  for_each = local.trials

  model = train.trial[each.key]
  data  = each.value.fold.test
}

evaluate "form" {
  for_each = model.species

  data = [for name, trial in local.trials : decision.trial[name] if trial.form == each.key]
}

locals {
  accuracy = { for form, e in evaluate.form : form => e.accuracy }
}

check "grams_swamp_millimetres" {
  condition     = argmin(local.accuracy) == "spherical"
  error_message = "One variance for features in different units should do worst."
}

output "accuracy" {
  value = local.accuracy
}
