source "csv" "rows" {
  path     = "rows.csv"
  features = ["x", "y"]
  label    = "class"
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

output "first" {
  value = source.rows.classes[0]
}
