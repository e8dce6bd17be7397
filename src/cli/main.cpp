#include "cli/commands.hpp"

int main(int argc, char** argv) { return wavemd::cli::runProgram({argv + 1, argv + argc}); }
