-- Has wrk end with a line of the benchmarks' contract.
function done(summary)
  local errors = 0
  for _, count in pairs(summary.errors) do
    errors = errors + count
  end
  print(string.format("result=%d seconds=%f bytes=%d errors=%d",
                      summary.requests, summary.duration / 1e6, summary.bytes, errors))
end
