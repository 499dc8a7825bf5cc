"""Morgan fingerprints, the usual descriptors of a molecule."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem, rdBase
from rdkit.Chem import rdFingerprintGenerator

from egolink.graph.terms import Term

BITS, RADIUS = 1024, 4
_LONGEST_SMILES = 10_000


def fingerprints(smiles: Mapping[Term, str]) -> dict[Term, NDArray[np.uint8]]:
    """With feature invariants (FCFP). An entity whose SMILES is not a molecule is left out."""
    generator = rdFingerprintGenerator.GetMorganGenerator(
        radius=RADIUS, fpSize=BITS, atomInvariantsGenerator=rdFingerprintGenerator.GetMorganFeatureAtomInvGen()
    )
    with rdBase.BlockLogs():
        molecules = {key: Chem.MolFromSmiles(text) for key, text in smiles.items() if 0 < len(text) <= _LONGEST_SMILES}
    return {key: generator.GetFingerprintAsNumPy(molecule) for key, molecule in molecules.items() if molecule}
