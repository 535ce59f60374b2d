import pytest

from sabart_chat.core.errors import SabartError, explaining_full_gpu


@pytest.mark.parametrize(
    "words",
    [
        "CUDA out of memory. Tried to allocate 20.00 MiB.",
        "CUDA error: out of memory",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
    ],
)
def test_a_full_gpu_is_one_line_whoever_reports_it(words):
    with (
        pytest.raises(SabartError, match=r"^The GPU is out of memory\. Wait\.$"),
        explaining_full_gpu("Wait."),
    ):
        raise RuntimeError(words)


def test_other_failures_are_not_taken_for_a_full_gpu():
    with pytest.raises(RuntimeError, match="shapes"), explaining_full_gpu("Wait."):
        raise RuntimeError("mat1 and mat2 shapes cannot be multiplied")
