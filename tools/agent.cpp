#include "manager/agent/agent.hpp"

int main(int argc, char** argv) { return tessera::manager::run_agent({argv + 1, argv + argc}); }
