from deep_ep_cpp import attempt as attempt
