# The measures of weighted rows agree with scikit-learn's and SciPy's.

source "csv" "rows" {
  path     = "rows.csv"
  features = ["x"]
  label    = "class"
  weight   = "copies"
}

model "gaussian" "m" {}

train "m" {
  model = model.m
  data  = source.rows
}

decision "map" "d" {
  model = train.m
  data  = source.rows
}

evaluate "e" {
  data = decision.d
}

output "e" {
  value = evaluate.e
}
