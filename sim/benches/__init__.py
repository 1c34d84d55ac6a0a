"""cocotb benches. Each checks one piece of emitted Verilog against the golden model."""
