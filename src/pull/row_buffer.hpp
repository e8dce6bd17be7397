#pragma once

#include "gpu/buffer.hpp"
#include "pull/session.hpp"

namespace wavemd::pull {

/// Holds rows on the device, and brings them to the session in batches, behind the steps.
class RowBuffer {
public:
    RowBuffer(gpu::Device& device, Session& session, int searchInterval);

    void attach(Tables<gpu::DeviceSpan>& tables);
    /// Makes room for the rows until the next search.
    void afterSearch(gpu::Stream& stream);
    /// Takes the batch that is on its way, if it has arrived.
    void poll();
    void flush(gpu::Stream& stream);

private:
    void send(gpu::Stream& stream);
    void receive();

    Session* session_;
    int searchesPerBatch_;
    int searches_ = 0;
    bool travelling_ = false;
    gpu::DeviceBuffer<int> count_;
    gpu::DeviceBuffer<RowHead> heads_;
    gpu::DeviceBuffer<CoordinateRow> entries_;
    gpu::PinnedBuffer<int> hostCount_;
    gpu::PinnedBuffer<RowHead> hostHeads_;
    gpu::PinnedBuffer<CoordinateRow> hostEntries_;
    gpu::Event arrived_;
};

}  // namespace wavemd::pull
