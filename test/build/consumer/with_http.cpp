#include <whorl/http/url.hpp>

int main() {
  return whorl::http::url{"https://example.test/"}.port() == 443 ? 0 : 1;
}
