source "csv" "rows" {
  path     = "rows.csv"
  features = ["n"]
  order    = "day"
}

model "poisson" "m" {}

train "m" {
  model = model.m
  data  = source.rows
}

residuals "r" {
  model = train.m
  data  = source.rows
}

forecast "f" {
  model = train.m
  data  = source.rows
  steps = 5
}
