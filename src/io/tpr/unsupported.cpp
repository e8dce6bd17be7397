#include "io/tpr/source.hpp"

namespace wavemd::io::tpr {
namespace {

/// Steps over values: 'i' is an int, 'l' a 64-bit int, 'r' a real, 'd' a double and 'b' a truth value.
void skipValues(XdrReader& in, std::string_view layout) {
    for (const char type : layout) {
        in.skip(1, type == 'r' ? in.realSize() : type == 'b' ? in.byteSize() : type == 'i' ? 4 : 8);
    }
}

}  // namespace

void passTwinRange(Source& source, double listRadius) {
    if (source.has(Version::twinRangeRemoved)) return;
    const double longRadius = source.in.real();  // 0 is infinite
    if (listRadius > 0 && (longRadius == 0 || longRadius > listRadius)) source.refuse("rlistlong above rlist");
}

void passImplicitSolvent(Source& source) {
    if (source.has(Version::implicitSolventRemoved)) return;
    skipValues(source.in, "iirr");
    source.choice<bool>("implicit-solvent", {{"No", false}, {"GBSA"}});
    skipValues(source.in, "rrrrrir");
}

void passAdaptiveResolution(Source& source) {
    if (source.has(Version::adaptiveResolutionRemoved) || !source.unsupportedSwitch("adress")) return;
    XdrReader& in = source.in;
    skipValues(in, "irrriirrr");
    const std::int64_t forceGroups = in.count(sizeof(int));
    skipValues(in, "r");
    const std::int64_t energyGroups = in.count(sizeof(int));
    in.skipIntegers(1 + forceGroups + energyGroups);
}

void passRotation(Source& source) {
    if (!source.unsupportedSwitch("rotation")) return;
    XdrReader& in = source.in;
    const int groups = in.count(1);
    skipValues(in, "ii");
    for (int i = 0; i < groups; ++i) {
        skipValues(in, "ii");
        in.skip(in.count(1), sizeof(int) + 3 * in.realSize());
        skipValues(in, "rrrrrrrrrrriir");
    }
}

void passInteractiveMd(Source& source) {
    if (!source.in.boolean()) return;
    source.refuse("IMD-group");
    source.in.skipIntegers(source.in.count(1));
}

void passIonSwapping(Source& source) {
    if (source.choice<bool>("swapcoords", {{"no", true}, {"X"}, {"Y"}, {"Z"}})) return;
    XdrReader& in = source.in;
    if (source.has(Version::severalIonTypes)) {
        for (int groups = in.count(1); groups > 0; --groups) {
            in.string();
            in.skipIntegers(in.count(1));
            skipValues(in, "ii");
        }
        skipValues(in, "bbiirrrrrrr");
    } else {
        std::int64_t atoms = 0;
        for (const std::string_view afterCount : {"", "", "b", "b"}) {
            atoms += in.count(sizeof(int));
            skipValues(in, afterCount);
        }
        skipValues(in, "iirrrrrrr");
        in.skipIntegers(atoms + 4);
    }
    if (source.has(Version::swapLayerOffset)) skipValues(in, "rr");
}

void passQuantumMechanics(Source& source) {
    const bool on = source.unsupportedSwitch("QMMM");
    skipValues(source.in, "ir");
    const int groups = source.in.integer();
    for (int i = 0; on && i < groups; ++i) skipValues(source.in, "iiiibiirriii");
}

}  // namespace wavemd::io::tpr
