"""Face recognition: preparing pictures, matching them, and turning strangers away."""

from pylda._faces.recognisers import Eigenfaces, Fisherfaces

__all__ = ["Eigenfaces", "Fisherfaces"]
