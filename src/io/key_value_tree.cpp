#include "io/key_value_tree.hpp"

#include <fmt/core.h>

namespace wavemd::io {
namespace {

constexpr int deepestTree = 16;
constexpr std::size_t longestTreePath = 512;

double readTreeNumber(XdrReader& in, unsigned char tag) {
    switch (tag) {
        case 'b':
        case 'c':
        case 'u': return in.byte();
        case 'i': return in.integer();
        case 'l': return static_cast<double>(in.integer64());
        case 'f': return in.float32();
        default: in.require(tag == 'd', "the type of a module's value"); return in.float64();
    }
}

// NOLINTBEGIN(misc-no-recursion): the depth is limited
void readTreeObject(XdrReader& in, const std::string& path, int depth, std::vector<TreeLeaf>& leaves);

void readTreeValue(XdrReader& in, unsigned char tag, int depth, TreeLeaf& leaf, std::vector<TreeLeaf>& leaves) {
    in.require(depth < deepestTree, "the nesting of a module's values");
    if (tag == 'O') {
        readTreeObject(in, leaf.path, depth + 1, leaves);
    } else if (tag == 'A') {
        for (int left = in.count(2); left > 0; --left) readTreeValue(in, in.byte(), depth + 1, leaf, leaves);
    } else if (tag == 's') {
        leaf.text = in.string();
    } else {
        leaf.numbers.push_back(readTreeNumber(in, tag));
    }
}

void readTreeObject(XdrReader& in, const std::string& path, int depth, std::vector<TreeLeaf>& leaves) {
    for (int left = in.count(8); left > 0; --left) {
        TreeLeaf leaf{path + "/" + in.string()};
        in.require(leaf.path.size() <= longestTreePath, "the name of a module's value");
        const unsigned char tag = in.byte();
        readTreeValue(in, tag, depth, leaf, leaves);
        if (tag == 'O') continue;
        if (tag == 'b') {
            leaf.text = leaf.numbers[0] != 0 ? "true" : "false";
        } else if (tag != 'A' && tag != 's') {
            leaf.text = fmt::format("{:g}", leaf.numbers[0]);
        }
        leaves.push_back(std::move(leaf));
    }
}
// NOLINTEND(misc-no-recursion)

}  // namespace

std::vector<TreeLeaf> readKeyValueTree(XdrReader& in) {
    std::vector<TreeLeaf> leaves;
    readTreeObject(in, "", 0, leaves);
    return leaves;
}

}  // namespace wavemd::io
