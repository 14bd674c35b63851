/* What keys do beyond the screen. */
#pragma once

#include "ui/explorer/state.h"

void command_do(Explorer *explorer, Command command);
