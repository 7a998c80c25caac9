// Texture and surface handles, so that kernels can take them. Fetching needs a toolkit's headers.
#pragma once

typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;
