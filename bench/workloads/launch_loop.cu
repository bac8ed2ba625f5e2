// The host's time for one launch, in the same words as the other workloads. With --turns, it gives
// a shorter figure at once, and one more for each line of input.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

__global__ void tiny(float *out)
{
    __shared__ float cells[32];
    cells[threadIdx.x] = 1;
    __syncthreads();
    if (out)
        *out = cells[0];
}

static void print_figure(int batches)
{
    const int launches = 400; // few enough that the queue never fills
    std::vector<double> times_us;
    for (int batch = 0; batch < batches; batch++) {
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < launches; i++)
            tiny<<<1, 32>>>(nullptr);
        std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
        times_us.push_back(time.count() / launches);
        cudaDeviceSynchronize();
    }
    if (cudaError_t error = cudaGetLastError()) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
        std::exit(1);
    }
    std::sort(times_us.begin(), times_us.end());
    std::printf("%.3f us a step, checksum 0\n", times_us[batches / 2]);
    std::fflush(stdout);
}

int main(int count, char **words)
{
    bool takes_turns = count > 1 && std::strcmp(words[1], "--turns") == 0;
    do
        print_figure(takes_turns ? 15 : 200);
    while (takes_turns && std::getchar() != EOF);
}
