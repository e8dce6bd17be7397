#include "io/companion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "io/digest.hpp"

namespace wavemd::io {
namespace {

constexpr const char* companionFormat = "wavemd checkpoint companion";
constexpr int companionVersion = 1;

template <class AnyCheckpoint, class Visit>
void forEachTensorElement(AnyCheckpoint& checkpoint, const Visit& visit) {
    const auto visitAll = [&visit](auto& tensor) {
        for (int i = 0; i < 9; ++i) visit(tensor[i / 3][i % 3]);
    };
    visitAll(checkpoint.box);
    visitAll(checkpoint.relativeBox);
    visitAll(checkpoint.boxVelocity);
    visitAll(checkpoint.previousPressure);
    for (auto& tensor : checkpoint.kinetic.halfStep) visitAll(tensor);
}

nlohmann::json recordAsJson(const CompanionRecord& record) {
    nlohmann::json json{{"step", record.step},
                        {"positions", record.positionsDigest},
                        {"tensors", record.exactTensors},
                        {"pull", ""}};  // readers of version 1 require this section
    for (const auto& [name, text] : record.sections) json[name] = text;
    for (const auto& [name, mark] : record.files) {
        json[name] = {{"length", mark.length}, {"summed", mark.checksumLength}, {"md5", mark.md5}};
    }
    return json;
}

CompanionRecord recordFromJson(const nlohmann::json& json) {
    CompanionRecord record{json.at("step"), json.at("positions"), json.at("tensors")};
    for (const auto& [name, value] : json.items()) {
        if (value.is_object()) record.files[name] = {"", value.at("length"), value.at("summed"), value.at("md5")};
        if (value.is_string() && !value.get_ref<const std::string&>().empty() && name != "positions")
            record.sections[name] = value;
    }
    return record;
}

}  // namespace

CompanionRecord makeCompanionRecord(const Checkpoint& checkpoint) {
    CompanionRecord record{.step = checkpoint.step, .positionsDigest = digestOf(checkpoint.x)};
    forEachTensorElement(checkpoint, [&record](double element) { record.exactTensors.push_back(element); });
    return record;
}

const CompanionRecord* applyCompanion(std::span<const CompanionRecord> records, Checkpoint& checkpoint) {
    const std::string digest = digestOf(checkpoint.x);
    const auto record = std::ranges::find_if(records, [&](const CompanionRecord& candidate) {
        return candidate.step == checkpoint.step && candidate.positionsDigest == digest;
    });
    if (record == records.end()) return nullptr;
    auto exact = record->exactTensors.begin();
    forEachTensorElement(checkpoint, [&](double& element) {
        if (exact == record->exactTensors.end()) return;
        if (static_cast<float>(*exact) == static_cast<float>(element)) element = *exact;
        ++exact;
    });
    return &*record;
}

std::string encodeCompanion(std::span<const CompanionRecord> records) {
    nlohmann::json list = nlohmann::json::array();
    for (const CompanionRecord& record : records) list.push_back(recordAsJson(record));
    const nlohmann::json file{
        {"format", companionFormat}, {"version", companionVersion}, {"md5", digestOf(list.dump())}, {"records", list}};
    return file.dump() + '\n';
}

std::vector<CompanionRecord> parseCompanion(std::string_view text, const std::string& name) {
    std::string cause = "its sum does not match";
    try {
        const nlohmann::json file = nlohmann::json::parse(text);
        if (const int version = file.at("version"); version != companionVersion) {
            throw Error(
                fmt::format("{} has version {}, and this wavemd reads version {}. Use the wavemd that wrote it.", name,
                            version, companionVersion));
        }
        if (file.at("format") == companionFormat && file.at("md5") == digestOf(file.at("records").dump())) {
            std::vector<CompanionRecord> records;
            for (const nlohmann::json& record : file.at("records")) records.push_back(recordFromJson(record));
            return records;
        }
    } catch (const nlohmann::json::exception& error) {
        cause = error.what();
    }
    throw Error(
        fmt::format("{} is damaged ({}). Remove it to carry on from the checkpoint alone; pull work then "
                    "starts from zero.",
                    name, cause));
}

}  // namespace wavemd::io
