# A mixture of Gaussians fits shapes that one Gaussian cannot. Held-out rows show it.

model "gmm" "truth" {
  components = 3

  initialization {
    weights     = [0.5, 0.3, 0.2]
    means       = [[0, 0], [4, 3], [-3, 4]]
    covariances = [[[2, 0], [0, 0.3]], [[1, 0.8], [0.8, 1]], [[0.6, -0.4], [-0.4, 1.2]]]
  }
}

sample "rows" {
  model = model.truth
  rows  = 3000
}

split "holdout" "rows" {
  data     = sample.rows
  fraction = 0.3
}

model "gmm" "guess" {
  for_each = [1, 3]

  components = each.value
}

train "guess" {
  for_each = model.guess

  model = each.value
  data  = split.rows.train
}

score "held_out" {
  for_each = train.guess

  model = each.value
  data  = split.rows.test
}

decode "posterior" "components" {
  model = train.guess["3"]
  data  = split.rows.test
}

check "three_fit_better" {
  condition     = score.held_out["3"].mean > score.held_out["1"].mean + 0.5
  error_message = "Three components should fit far better than one."
}

output "log_likelihood_a_row" {
  value = { for components, s in score.held_out : components => s.mean }
}
