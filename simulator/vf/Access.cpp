// Between the registers and UB.

#include "simulator/functional/Kernels.h"
#include "simulator/vf/Lanes.h"

#include <cstring>

namespace foothill::vf {
namespace {

class Access {
public:
  Access(const Batch &batch, const Plane &plane, const std::byte *indices)
      : batch(batch), step(batch.step), plane(plane), indices(indices),
        bits(bitWidth(subjectOf(step).type)), width(byteWidth(subjectOf(step).type)),
        stored(step.writes() ? plane.sources[step.sources.size() - 1] : nullptr) {}

  std::optional<Range> run() {
    const bool isBroadcast = step.op == Op::Load && bits != 1 && step.map == LaneMap{.factor = 0};
    const size_t bytes = batch.lanes * width;
    for (size_t trip = 0; trip < batch.trips; ++trip) {
      const int64_t place = withinReach(batch.scalar[trip]);
      if (batch.decoded.wholeBytes != 0 && holds(place, 8 * bytes)) {
        std::byte *memory = plane.memory + (place >> 3);
        if (step.reads())
          std::memcpy(plane.result + trip * bytes, memory, bytes);
        else if (!batch.mask)
          std::memcpy(memory, stored + trip * bytes, bytes);
        else
          functional::kernels().select(batch.mask + trip * batch.lanes, stored + trip * bytes,
                                       memory, memory, batch.lanes, width);
      } else if (isBroadcast && holds(place, bits)) {
        int64_t element = 0;
        std::memcpy(&element, plane.memory + (place >> 3), width);
        fillLanes(plane.result + trip * bytes, step.result.type, batch.lanes, 1, {&element});
      } else {
        functional::withWord(width, [&]<typename Word>(Word) { byLane<Word>(trip, place); });
      }
    }
    if (step.reads())
      clearInactive(batch, plane.result);
    return outside;
  }

private:
  bool holds(int64_t place, int64_t length) const {
    return place >= 0 && place + length <= batch.memoryBits;
  }

  /// Narrow indices count as unsigned.
  int64_t indexAt(size_t trip, int lane) const {
    const Register &source = step.sources[0];
    const DType type = bitWidth(source.type) < 32 ? functional::bitsOf(source.type) : source.type;
    return withinReach(laneAt(indices, type, trip * source.lanes + lane));
  }

  template <typename Word>
  void byLane(size_t trip, int64_t start) {
    const size_t first = trip * batch.lanes;
    const std::vector<int> &map = batch.decoded.map;
    const bool isIndexed = step.isIndexed();
    const int64_t stride = withinReach(batch.stride[trip]);
    if (step.reads())
      std::memset(plane.result + first * sizeof(Word), 0, batch.lanes * sizeof(Word));
    for (size_t lane = 0; lane < map.size(); ++lane) {
      if (map[lane] < 0 || !batch.isActive(first + lane))
        continue;
      const int64_t place = start + bits * (isIndexed ? indexAt(trip, map[lane])
                                                      : elementOf(step, map[lane], stride));
      const bool isInside = holds(place, bits);
      if (!isInside && step.op != Op::Load && !outside)
        outside = {place, place + bits};
      if (step.reads())
        reinterpret_cast<Word *>(plane.result)[first + lane] =
            isInside ? load<Word>(place) : Word(bits == 1 ? 1 : ~uint64_t{0});
      else if (isInside)
        store(place, reinterpret_cast<const Word *>(stored)[first + lane]);
    }
  }

  template <typename Word>
  Word load(int64_t place) const {
    Word word;
    std::memcpy(&word, plane.memory + (place >> 3), sizeof word);
    return bits == 1 ? word >> (place & 7) & 1 : word;
  }

  template <typename Word>
  void store(int64_t place, Word word) const {
    std::byte *memory = plane.memory + (place >> 3);
    const std::byte bit = std::byte{1} << (place & 7);
    if (bits == 1)
      *memory = word ? *memory | bit : *memory & ~bit;
    else
      std::memcpy(memory, &word, sizeof word);
  }

  const Batch &batch;
  const Step &step;
  const Plane &plane;
  const std::byte *indices;
  int64_t bits;
  size_t width;
  const std::byte *stored;
  std::optional<Range> outside;
};

} // namespace

std::optional<Range> accessLanes(const Batch &batch, const Plane &plane, const std::byte *indices) {
  return Access(batch, plane, indices).run();
}

} // namespace foothill::vf
