#pragma once

#include "zerohop/error.hpp"
#include "zerohop/graph.hpp"
#include "zerohop/image_nodes.hpp"
#include "zerohop/model.hpp"
#include "zerohop/nodes.hpp"
#include "zerohop/plan.hpp"
#include "zerohop/run.hpp"
#include "zerohop/sample.hpp"
#include "zerohop/system.hpp"
#include "zerohop/tensor.hpp"
#include "zerohop/tensor_nodes.hpp"
#include "zerohop/version.hpp"
