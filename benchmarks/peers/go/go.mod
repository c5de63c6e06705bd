module whorl/benchmarks/peers/go

go 1.25
