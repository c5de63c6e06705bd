#include "bench.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <system_error>

namespace bench {
namespace {

double status_field(const std::string& name) {
  std::ifstream status{"/proc/self/status"};
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(name)) {
      return std::stod(line.substr(name.size()));
    }
  }
  throw std::runtime_error{"/proc/self/status has no " + name};
}

}  // namespace

double resident_bytes() {
  return status_field("VmRSS:") * 1024;
}

double thread_count() {
  return status_field("Threads:");
}

double percentile(std::vector<double> samples, double fraction) {
  if (samples.empty()) {
    return 0;
  }
  const double rank = std::ceil(fraction * static_cast<double>(samples.size()));
  const auto sample = samples.begin() + std::max(static_cast<std::ptrdiff_t>(rank) - 1, 0L);
  std::nth_element(samples.begin(), sample, samples.end());
  return *sample;
}

void announce_port(std::uint16_t port) {
  std::cout << "listening on 127.0.0.1:" << port << '\n' << std::flush;
}

void announce_ready() {
  std::cout << "ready\n" << std::flush;
}

int checked(long returned, const char* operation) {
  if (returned < 0) {
    throw std::system_error{errno, std::system_category(), operation};
  }
  return static_cast<int>(returned);
}

void print(const report& outcome) {
  std::cout.precision(9);
  std::cout << "result=" << outcome.result;
  for (const auto& [name, value] : outcome.metrics) {
    std::cout << ' ' << name << '=' << value;
  }
  std::cout << '\n' << std::flush;
}

void finish(const report& outcome) {
  print(outcome);
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace bench
