//! The nodes that take or give a matrix, spelt out number by number. A vector is a row, as in MaterialX.

use usdlook_mtlx::{NodeDef, Type, standard_node_def};

use super::wiring::{Builder, Inputs, Operand, Term};

type Rows = Vec<Vec<Operand>>;

fn is_matrix(ty: Type) -> bool {
    matches!(ty, Type::Matrix33 | Type::Matrix44)
}

fn transposed(rows: &Rows) -> Rows {
    (0..rows.len()).map(|column| rows.iter().map(|row| row[column]).collect()).collect()
}

impl Builder {
    /// `None` for a node that has nothing to do with matrices.
    pub(super) fn matrix_node(&self, node_def: &NodeDef, inputs: &Inputs) -> Option<Operand> {
        let ty = node_def.outputs.first()?.ty;
        if !is_matrix(ty) && !inputs.0.iter().any(|(_, operand)| is_matrix(operand.ty)) {
            return None;
        }
        let rows = |name| self.rows(inputs[name]);
        let result = match node_def.category.as_str() {
            "determinant" => return Some(self.determinant(&rows("in"))),
            "extract" => {
                let rows = rows("in");
                let index = (self.known_number(inputs["index"]) as usize).min(rows.len() - 1);
                return Some(self.combine(ty, &rows[index]));
            }
            "transformmatrix" => {
                let (mut vector, matrix) = (self.components(inputs["in"]), rows("mat"));
                let count = vector.len();
                vector.resize(matrix.len(), self.float(1.0));
                return Some(self.combine(ty, &self.times(&vector, &matrix)[..count]));
            }
            "creatematrix" => self.created(inputs),
            "transpose" => transposed(&rows("in")),
            "invertmatrix" => self.inverse(&rows("in")),
            "multiply" => self.product(&rows("in1"), &rows("in2")),
            "divide" => self.product(&rows("in1"), &self.inverse(&rows("in2"))),
            _ => self.for_each_number(node_def, ty, inputs)?,
        };
        Some(self.add_term(ty, Term::Matrix(result.concat())))
    }

    fn rows(&self, matrix: Operand) -> Rows {
        let size = if matrix.ty == Type::Matrix33 { 3 } else { 4 };
        let Term::Matrix(numbers) = self.term(matrix) else { return vec![vec![self.float(0.0); size]; size] };
        numbers.chunks(size).map(<[Operand]>::to_vec).collect()
    }

    /// Four vectors of three make an affine transform.
    fn created(&self, inputs: &Inputs) -> Rows {
        let mut rows: Rows = inputs.0.iter().map(|&(_, row)| self.components(row)).collect();
        let size = rows.len();
        for (index, row) in rows.iter_mut().enumerate() {
            row.resize(size, self.float(if index == 3 { 1.0 } else { 0.0 }));
        }
        rows
    }

    /// Sums, conditions and switches do to each number what their twin for floats does.
    fn for_each_number(&self, node_def: &NodeDef, ty: Type, inputs: &Inputs) -> Option<Rows> {
        let twin = standard_node_def(&node_def.name.trim_end_matches("FA").replace(ty.name(), "float"))?;
        let size = if ty == Type::Matrix33 { 3 } else { 4 };
        let at = |row: usize, column: usize| {
            let number = |&(name, operand): &(_, Operand)| {
                (name, if is_matrix(operand.ty) { self.rows(operand)[row][column] } else { operand })
            };
            self.library_node(twin, Inputs(inputs.0.iter().map(number).collect()))[0]
        };
        Some((0..size).map(|row| (0..size).map(|column| at(row, column)).collect()).collect())
    }

    fn times(&self, vector: &[Operand], matrix: &Rows) -> Vec<Operand> {
        let dot = |column: &Vec<Operand>| self.sum(vector.iter().zip(column).map(|(&a, &b)| self.multiply(a, b)));
        transposed(matrix).iter().map(dot).collect()
    }

    fn product(&self, left: &Rows, right: &Rows) -> Rows {
        left.iter().map(|row| self.times(row, right)).collect()
    }

    fn cofactor(&self, rows: &Rows, row: usize, column: usize) -> Operand {
        let mut minor = rows.clone();
        minor.remove(row);
        for numbers in &mut minor {
            numbers.remove(column);
        }
        let determinant = self.determinant(&minor);
        if (row + column).is_multiple_of(2) { determinant } else { self.multiply(determinant, self.float(-1.0)) }
    }

    fn determinant(&self, rows: &Rows) -> Operand {
        if let [only] = &rows[..] {
            return only[0];
        }
        self.sum((0..rows.len()).map(|column| self.multiply(rows[0][column], self.cofactor(rows, 0, column))))
    }

    fn inverse(&self, rows: &Rows) -> Rows {
        let (size, determinant) = (rows.len(), self.determinant(rows));
        let at = |row, column| self.divide(self.cofactor(rows, column, row), determinant);
        (0..size).map(|row| (0..size).map(|column| at(row, column)).collect()).collect()
    }
}
