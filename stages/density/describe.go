package density

import (
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/plugins/law"
)

// These implement [model.LawfulSingle].

func (b *bernoulli) Law(d int) law.Law { return law.Counts{Law: distuv.Bernoulli{P: b.Probability[d]}} }
func (p *poisson) Law(d int) law.Law   { return law.Poisson(p.Rate[d]) }
func (g *gamma) Law(d int) law.Law     { return distuv.Gamma{Alpha: g.Shape[d], Beta: 1 / g.Scale[d]} }
