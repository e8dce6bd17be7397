#include "pull/row_buffer.hpp"

#include <algorithm>
#include <stdexcept>

namespace wavemd::pull {
namespace {

std::size_t rowsPerSearch(const Constants& constants, int searchInterval) {
    const auto rowsOf = [&](int interval) { return interval > 0 ? searchInterval / interval + 1 : 0; };
    return std::clamp(rowsOf(constants.valueInterval) + rowsOf(constants.forceInterval), 1, searchInterval + 1);
}

/// Enough to make the copies rare, and few enough that the files stay up to date and a batch is about a megabyte.
int searchesPerBatch(const Model& model, int searchInterval) {
    const std::size_t bytes =
        rowsPerSearch(model.constants, searchInterval) * model.coordinates.size() * sizeof(CoordinateRow);
    return static_cast<int>(std::clamp<std::size_t>((std::size_t{1} << 20) / bytes, 1, 16));
}

}  // namespace

RowBuffer::RowBuffer(gpu::Device& device, Session& session, int searchInterval)
    : session_(&session),
      searchesPerBatch_(searchesPerBatch(session.model, searchInterval)),
      count_(device, 1),
      heads_(device, rowsPerSearch(session.model.constants, searchInterval) * searchesPerBatch_),
      entries_(device, heads_.size() * session.model.coordinates.size()),
      hostCount_(device, 1),
      hostHeads_(device, heads_.size()),
      hostEntries_(device, entries_.size()),
      arrived_(device) {}

void RowBuffer::attach(Tables<gpu::DeviceSpan>& tables) {
    tables.rowCount = count_.span();
    tables.rowHeads = heads_.span();
    tables.rowEntries = entries_.span();
}

void RowBuffer::afterSearch(gpu::Stream& stream) {
    if (searches_ == searchesPerBatch_) {
        send(stream);
        searches_ = 0;
    }
    ++searches_;
}

void RowBuffer::poll() {
    if (travelling_ && arrived_.done()) receive();
}

void RowBuffer::flush(gpu::Stream& stream) {
    send(stream);
    receive();
}

void RowBuffer::send(gpu::Stream& stream) {
    if (travelling_) receive();
    gpu::download(stream, count_.span(), hostCount_.span());
    gpu::download(stream, heads_.span(), hostHeads_.span());
    gpu::download(stream, entries_.span(), hostEntries_.span());
    gpu::clear(stream, count_.span());
    stream.record(arrived_);
    travelling_ = true;
}

void RowBuffer::receive() {
    arrived_.wait();
    travelling_ = false;
    const auto count = static_cast<std::size_t>(hostCount_.span()[0]);
    if (count > heads_.size()) throw std::logic_error("Pull rows were lost: too many steps passed between searches.");
    session_->addRows(hostHeads_.span().first(count), hostEntries_.span());
}

}  // namespace wavemd::pull
