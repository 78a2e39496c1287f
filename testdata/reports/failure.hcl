source "csv" "rows" {
  path     = "rows.csv"
  features = ["x"]
}

model "gmm" "m" {
  components = 2
}

train "m" {
  for_each = range(60)

  model = model.m
  data  = source.rows
  em { max_iterations = 1 }
}

output "beyond" {
  # The history is shorter.
  value = train.m["0"].history[999]
}
