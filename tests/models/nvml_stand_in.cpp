// Answers as NVML would on a machine with three cards, each with other sensors.

#include <algorithm>
#include <array>
#include <atomic>
#include <string_view>

namespace {

constexpr int kSuccess = 0;
constexpr int kUninitialised = 1;
constexpr int kNotSupported = 3;
constexpr int kNotFound = 6;

struct Card {
  std::string_view uuid;
  bool has_sensors = false;
  bool counts_energy = false;
};

struct Utilisation {
  unsigned gpu;
  unsigned memory;
};

std::array cards{Card{"GPU-blind"}, Card{"GPU-old", true}, Card{"GPU-new", true, true}};
std::atomic<int> users = 0;
/// The counter stands at 1,000 J when it is first read, and 50 J higher ever after.
std::atomic<bool> is_energy_read = false;

template <class Value>
int answer(bool is_supported, Value* result, Value value) {
  if (users == 0) {
    return kUninitialised;
  }
  *result = is_supported ? value : Value();
  return is_supported ? kSuccess : kNotSupported;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() {
  ++users;
  is_energy_read = false;
  return kSuccess;
}

int nvmlShutdown() {
  --users;
  return kSuccess;
}

const char* nvmlErrorString(int status) {
  return status == kNotFound ? "Not Found" : "Unknown Error";
}

int nvmlDeviceGetHandleByUUID(const char* uuid, Card** card) {
  auto* const found = std::ranges::find(cards, uuid, &Card::uuid);
  return found == cards.end() ? kNotFound : answer(true, card, found);
}

int nvmlDeviceGetPowerUsage(Card* card, unsigned* milliwatts) {
  return answer(card->has_sensors, milliwatts, 250500U);
}

int nvmlDeviceGetTemperature(Card* card, int sensor, unsigned* degrees) {
  return answer(card->has_sensors && sensor == 0, degrees, 61U);
}

int nvmlDeviceGetUtilizationRates(Card* card, Utilisation* percent) {
  return answer(card->has_sensors, percent, {.gpu = 75, .memory = 20});
}

int nvmlDeviceGetTotalEnergyConsumption(Card* card, unsigned long long* millijoules) {
  return answer(card->counts_energy, millijoules,
                is_energy_read.exchange(true) ? 1050000ULL : 1000000ULL);
}
}
// NOLINTEND(readability-identifier-naming)
