#include "core/driver_turn.hpp"

namespace zerohop {
namespace {

std::mutex decoders;
std::mutex all;

}  // namespace

DriverTurn::DriverTurn(For purpose)
    : among_decoders_(purpose == For::Decoder ? std::unique_lock(decoders)
                                              : std::unique_lock<std::mutex>()),
      among_all_(all) {}

}  // namespace zerohop
