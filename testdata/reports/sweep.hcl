source "csv" "rows" {
  path     = "rows.csv"
  features = ["x", "y"]
}

model "gmm" "m" {
  for_each = { for cell in setproduct(["full", "spherical"], range(1, 5)) : "a rather long name for ${cell[0]} with ${cell[1]}" => cell }

  covariance = each.value[0]
  components = each.value[1]
}

train "m" {
  for_each = model.m

  model = each.value
  data  = source.rows
  em { restarts = 3 }
}

model "gaussian" "one" {}

train "wide" {
  for_each = range(1000)

  model = model.one
  data  = source.rows
  em { max_iterations = 10 + each.value }
}

output "least" {
  value = min([for fit in train.m : fit.bic]...)
}

output "bics" {
  value = { for key, fit in train.m : key => fit.bic }
}
