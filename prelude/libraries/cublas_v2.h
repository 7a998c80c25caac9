#pragma once
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#if __has_include(<cuComplex.h>)
#include <cuComplex.h>
#endif
#include "ptxwatch_library.h"

typedef struct cublasContext* cublasHandle_t;
enum cublasStatus_t {
    CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_NOT_INITIALIZED, CUBLAS_STATUS_ALLOC_FAILED,
    CUBLAS_STATUS_INVALID_VALUE, CUBLAS_STATUS_ARCH_MISMATCH, CUBLAS_STATUS_MAPPING_ERROR,
    CUBLAS_STATUS_EXECUTION_FAILED, CUBLAS_STATUS_INTERNAL_ERROR, CUBLAS_STATUS_NOT_SUPPORTED,
    CUBLAS_STATUS_LICENSE_ERROR
};
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C };
enum cublasFillMode_t { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER };
enum cublasSideMode_t { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT };
enum cublasDiagType_t { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT };
enum cublasPointerMode_t { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT, CUBLAS_GEMM_DFALT, CUBLAS_GEMM_DEFAULT_TENSOR_OP };
enum cublasMath_t { CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TF32_TENSOR_OP_MATH };
enum cublasComputeType_t {
    CUBLAS_COMPUTE_16F, CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_32F_PEDANTIC, CUBLAS_COMPUTE_32F_FAST_16F,
    CUBLAS_COMPUTE_32F_FAST_16BF, CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_32I
};

PTXWATCH_CALLS(const char*) cublasGetStatusString, cublasGetStatusName;
PTXWATCH_CALLS(cublasStatus_t)
    cublasCreate, cublasDestroy, cublasSetStream, cublasGetStream, cublasSetMathMode, cublasGetMathMode,
    cublasSetPointerMode, cublasSetWorkspace, cublasSetVector, cublasGetVector, cublasSetMatrix,
    cublasGetMatrix, cublasGemmEx, cublasGemmBatchedEx, cublasGemmStridedBatchedEx, cublasSgemmEx,
    cublasHgemm, cublasHgemmBatched, cublasHgemmStridedBatched, cublasIsamax, cublasIdamax;

#define PTXWATCH_BLAS(name) PTXWATCH_CALLS(cublasStatus_t) cublasS##name, cublasD##name;
PTXWATCH_BLAS(axpy) PTXWATCH_BLAS(scal) PTXWATCH_BLAS(copy) PTXWATCH_BLAS(dot) PTXWATCH_BLAS(nrm2)
PTXWATCH_BLAS(asum) PTXWATCH_BLAS(gemv) PTXWATCH_BLAS(ger) PTXWATCH_BLAS(geam) PTXWATCH_BLAS(syrk)
PTXWATCH_BLAS(trsm) PTXWATCH_BLAS(gemm) PTXWATCH_BLAS(gemmBatched) PTXWATCH_BLAS(gemmStridedBatched)
