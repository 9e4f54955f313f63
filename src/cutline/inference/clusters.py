"""Where `DesignEffect` was."""

from cutline.inference.design import DesignEffect as DesignEffect
