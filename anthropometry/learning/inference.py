"""Thread-safe inference with OpenCV's DNN module."""

import threading
from collections.abc import Mapping, Sequence

import cv2

from anthropometry.core.arrays import Array


class InferenceSession:
    """A network that threads can share.

    `cv2.dnn.Net` stores its inputs and reuses its buffers, so a lock covers each forward pass,
    from setting the inputs to copying the outputs.
    """

    def __init__(self, network: cv2.dnn.Net) -> None:
        self._network = network
        self._lock = threading.Lock()

    def predict(
        self, inputs: Array | Mapping[str, Array], output_names: Sequence[str] = ()
    ) -> list[Array]:
        """Run one forward pass.

        Parameters
        ----------
        inputs : array, or mapping of str to array
            The network's only input, or each input by name.
        output_names : sequence of str, optional
            The outputs to return. By default, the last layer's.

        Returns
        -------
        list of array
            Copies of the outputs, in the order of `output_names`.
        """
        named_inputs = inputs if isinstance(inputs, Mapping) else {"": inputs}
        with self._lock:
            for name, values in named_inputs.items():
                self._network.setInput(values, name)
            if not output_names:
                return [self._network.forward().copy()]
            return [output.copy() for output in self._network.forward(output_names)]
